// Sums and draws for a chain of T elements with K states each.
// states[t, k] is the log weight of state k at step t, and moves[t][j, k] that of going from j at step t to k at the
// next. A single matrix of moves serves every step.
functions {
  // The forward algorithm: column t has the log weight of all paths that end in each state at step t.
  matrix chain_forward(matrix states, array[] matrix moves) {
    matrix[cols(states), rows(states)] forward;
    for (t in 1:rows(states)) {
      for (k in 1:cols(states)) {
        real arriving = t == 1 ? 0 : log_sum_exp(forward[:, t - 1] + moves[min(t - 1, size(moves))][:, k]);
        forward[k, t] = arriving + states[t, k];
      }
    }
    return forward;
  }

  real chain_log_sum(matrix states, array[] matrix moves) {
    int T = rows(states), K = cols(states);
    if (T == 0) return 0;
    // Where no move is far less likely than another, weights that underflow can never come to matter. They then need
    // no logarithms. The shifts are whole numbers, so that they have no derivative to compute.
    if (size(moves) == 1 && min(moves[1]) - max(moves[1]) > -60) {
      real likeliest = floor(max(moves[1]));
      matrix[K, K] weights = exp(moves[1]' - likeliest);
      matrix[T, K] scaled;
      vector[T] totals;
      vector[K] forward = rep_vector(1, K);
      real shifts = (T - 1) * likeliest;
      for (t in 1:T) {
        real shift = -1e300;
        for (k in 1:K) shift = fmax(shift, floor(states[t, k]));
        for (k in 1:K) scaled[t, k] = exp(states[t, k] - shift);
        shifts += shift;
      }
      for (t in 1:T) {
        vector[K] joint = forward .* scaled[t]';
        totals[t] = sum(joint);
        forward = weights * joint / (totals[t] + 1e-300);
      }
      return shifts + sum(log(totals));
    }
    return log_sum_exp(chain_forward(states, moves)[:, T]);
  }

  // Backward sampling (Carter and Kohn 1994).
  array[] int chain_rng(matrix states, array[] matrix moves) {
    int T = rows(states);
    matrix[cols(states), T] forward = chain_forward(states, moves);
    array[T] int path;
    for (back in 1:T) {
      int t = T + 1 - back;
      vector[cols(states)] weights = forward[:, t];
      if (t < T) weights += moves[min(t, size(moves))][:, path[t + 1]];
      path[t] = categorical_rng(softmax(weights));
    }
    return path;
  }
}
