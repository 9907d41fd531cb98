"""The sampler's tuning constants, each with its reason. None can change the distribution that the chains target."""

import math

# --- Trajectories ---------------------------------------------------------------------------------------------------

DIVERGENCE = 1000.0  # the energy error that Stan calls a divergence
STEP_TOLERANCE = 3.0  # a step that changes the energy by more is halved; a well-tuned step nearly never does
HALVINGS = 5  # so a step may shrink 32-fold, which covers a funnel's neck over 3.5 units of log scale
MORE_HALVINGS = 10  # after a divergence; such a step may cost 2,000 gradients, which is why it is not the default
HALVINGS_AT_A_WALL = 3  # a density that is still zero on so fine a path is really zero there
LONGEST_STEP = math.sqrt(2)  # a quarter of a standard Gaussian's orbit, which gives an independent draw
SINGLE_STEP = 1.25  # from this step size up, one step covers 86% of that quarter, and a second would overshoot
DEEPEST_FIXED = 4  # where deeper trees are needed the target is too far from a Gaussian to predict the U-turn
TARGET_ACCEPTANCE = 0.8  # Stan's
CAREFUL_ACCEPTANCES = (0.95, 0.99)  # what a Stan user tries in turn after divergences
MOST_REPEATS = 4  # transitions between two draws that are made for speed alone
FIT_NANOSECONDS = 4e6  # about what a fit spends outside compiled code, and repeats therefore spread
REPEAT_NANOSECONDS = 2e8  # repeats never make the wait longer than about this
TAIL_NANOSECONDS = 3e7  # spent on repeats for a target that is not Gaussian, whose far tails ESS does not measure

# --- Warm-up --------------------------------------------------------------------------------------------------------

WARMUP_CHAINS = 4  # fewer chains are joined by others in the warm-up, since only dispersed chains can disagree
FIRST_WINDOW = 10  # iterations; with gradients, 40 draws fix a Gaussian's metric in up to 13 dimensions
WINDOW_GROWTH = 1.7  # once the chains are stationary; Stan doubles, but discards each window's draws
TRANSIENT_GROWTH = 1.25  # before that, the windows stay short because their draws are soon out of date
TRIAL = 24  # iterations that tune the step size alone; four chains then know it to about 10%
MOST_ITERATIONS = 700  # no window starts after these, so the warm-up is seldom longer than Stan's 1,000
SLOW_CORRELATION = 0.6  # a lag-one autocorrelation that calls for more warm-up and longer trajectories
FULL_RANK = 64  # up to this many coordinates, a dense metric's estimate takes under a millisecond
FIRST_RANK = 16  # directions that a low-rank metric may have at first; doubled whenever most are used
MOST_WINDOW_NUMBERS = 2**22  # 32 MB of draws; a longer window is thinned
PLAINER_GAIN = 2.0  # by which Stan's coordinates must promise to beat a transform, since they may hide a funnel
LEAST_PLAINER_GAIN = 1.25  # the same, where no whitened sd is above 1.1, which a funnel would make it
QUICK_DRAW_NANOSECONDS = 4e3  # a transform that gives draws this quickly leaves too little to gain by comparing
STAN_WINDOWS = (75, 25, 50, 100, 200, 500, 50)  # Stan's schedule, whose first and last tune the step size alone

# --- Multi-start search ---------------------------------------------------------------------------------------------

MANY_DIMENSIONS = 30  # beyond these a mode is far from the typical set, so L-BFGS stops early
MOST_LBFGS_STEPS = 400
# Two modes that share the starts equally are both found, except with probability 2 ** (1 - starts).
STARTS, STARTS_IN_MANY_DIMENSIONS = 16, 8
STARTS_IF_MULTIMODAL = 32
MOST_STARTS = 4096  # finds a basin that holds 0.1% of the starts, 98 times in 100
UNSEEN_SHARE = 0.02  # the search goes on while Good and Turing's estimate of unseen basins is above this
SEARCH_NANOSECONDS = 2e8  # or until it has taken about this long
SWEEP_NANOSECONDS = 3e6  # for further starts, if the program's form invites modes: under a small fit's fixed cost
# With this many optima, of which the best draws under this share of the starts, a better one may well be unseen.
RUGGED_OPTIMA, RUGGED_SHARE = 8, 0.1
VALLEY = 2.0  # a dip in the log density that separates two optima; trajectories cross a shallower one often
MOST_OPTIMA = 16  # that are told apart and weighed by Laplace's approximation

# --- Modes ----------------------------------------------------------------------------------------------------------

NEGLIGIBLE = 12.0  # a gap in log mass: under 1 draw in 160,000
MOST_MODES = 8  # that get a warm-up of their own
MODE_NANOSECONDS = 3e9  # after the second, modes get one only until the warm-ups have taken about this long
LEAST_JUMP_ACCEPTANCE = 0.01  # below this, even a run 30 times as long would hardly know two modes' weights
DISAGREEMENT = 6.0  # sds between two warm-up chains' means, which slow mixing over 24 iterations seldom gives

# --- Tails ----------------------------------------------------------------------------------------------------------

TAIL_RADII = (6.0, 24.0, 96.0, 384.0)  # in whitened sds; no draw from a Gaussian core reaches the first
TAIL_VARIANCE = 0.1  # a tail that adds this much to the core's variance of 1 gets moves of its own
MOST_PROBED_AXES = 128  # each costs two gradients
MOST_TAILS = 64  # directions with such moves

# --- Finishing a fit that would warn --------------------------------------------------------------------------------

EXTRA_NANOSECONDS = 1.5e10  # the default budget, which is turned into gradients by the estimate of their cost
QUICK_RUN_NANOSECONDS = 3e8  # making such a run a few times as long still answers within about a second
EXAMINED_NANOSECONDS = 1e8  # after a longer run, full diagnostics of the scales add under a tenth to its time
MOST_LENGTHENING = 64  # of the transitions between two draws; past it, the model needs rewriting
FURTHER_WINDOWS = (800, 2000)  # draws, over all chains; the second is as many as Stan's last window gives four
