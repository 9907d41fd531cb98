// Sums and draws for a chain of T elements with K states each.
// states[k, t] is the log weight of state k at step t, and moves[t][j, k] that of going from j at step t to k at the
// next. A single matrix of moves serves every step.
functions {
  // The forward algorithm: column t has the log weight of all paths that end in each state at step t.
  matrix chain_forward(matrix states, array[] matrix moves) {
    matrix[rows(states), cols(states)] forward = states;
    for (t in 2:cols(states)) {
      for (k in 1:rows(states)) {
        forward[k, t] += log_sum_exp(forward[:, t - 1] + moves[min(t - 1, size(moves))][:, k]);
      }
    }
    return forward;
  }

  real chain_log_sum(matrix states, array[] matrix moves) {
    int K = rows(states), T = cols(states);
    if (T == 0) return 0;
    // Where no move is far less likely than another, weights that underflow can never come to matter. They then need
    // no logarithms.
    if (size(moves) == 1 && min(moves[1]) - max(moves[1]) > -60) {
      real likeliest = max(moves[1]);
      matrix[K, K] weights = exp(moves[1] - likeliest);
      matrix[K, T] scaled;
      vector[T] totals;
      vector[K] forward = rep_vector(1, K);
      real shifts = (T - 1) * likeliest;
      for (t in 1:T) {
        real shift = fmax(max(states[:, t]), -1e300);
        scaled[:, t] = exp(states[:, t] - shift);
        shifts += shift;
      }
      for (t in 1:T) {
        vector[K] joint = forward .* scaled[:, t];
        totals[t] = sum(joint);
        forward = weights' * joint / (totals[t] + 1e-300);
      }
      return shifts + sum(log(totals));
    }
    return log_sum_exp(chain_forward(states, moves)[:, T]);
  }

  // Backward sampling (Carter and Kohn 1994).
  array[] int chain_rng(matrix states, array[] matrix moves) {
    int T = cols(states);
    matrix[rows(states), T] forward = chain_forward(states, moves);
    array[T] int path;
    for (back in 1:T) {
      int t = T + 1 - back;
      vector[rows(states)] weights = forward[:, t];
      if (t < T) weights += moves[min(t, size(moves))][:, path[t + 1]];
      path[t] = categorical_rng(softmax(weights));
    }
    return path;
  }
}
