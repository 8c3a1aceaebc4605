"""The rules of the strict shape, and every constant of a card's training that was chosen by trial.

The trials were on the data sets of docs/benchmarks.md. One value serves all tables. "χ²" is twice a log-likelihood.
"""

from xlscore.learn.additive import Belief

# The strict shape: what a credit committee expects.
MOST_CHARACTERISTICS = 15
MOST_BINS = 90
SOLID_SHARE, LEAST_SHARE = 0.05, 0.01
"""A bin holds the first share of the accounts, or the second if its bad rate differs from its neighbours'."""
DIFFERS_Z = 1.64
"""One-sided 5%, since the trend says which way the difference should go."""
CLEAR_LOG_ODDS = 0.25
"""A thin bin must also differ from its neighbours by this much."""
CLEAR_Z, ORDERED_LOG_ODDS = 3.0, 0.1
"""Bins whose bad rates are this far apart, by both measures, never get their points the other way round."""
LEAST_AGREEMENT = 0.3
"""The least correlation between a characteristic's points and its bins' shares of good customers."""
MOST_LIFT = 0.5
"""In log-odds: how far safe blanks may raise the best answer by sharing its points. Past it they get the mean."""
TURN_CHI, LIKELY_TURN_CHI = 14.0, 8.0
"""What a turn must add to the fit of a one-way trend. The second will do if the full model shows the turn too."""
TURN_GAIN = 3.0
"""The χ² by which the full model must then prefer the turn."""
REPEAT_CORRELATION = 0.9
LEAST_CHI, LEAST_CHI_SHARE = 0.3, 0.001
"""A characteristic stays if it adds this χ², and this share of the full model's."""
IMPORTANCE_POWER = 0.5
"""Where the card is full, what a characteristic adds is weighed by this power of its importance in the full model.
What it adds alone is noisy among correlated columns, and a few loans more or fewer would change the choice."""
MARGINAL_SHARE = 0.3
"""While characteristics are chosen, their bins follow this share of their marginal effect too."""
BIN_CHI_SHARE = 0.00003
"""The share of that χ² which one more bin must add. It rises until the card is short enough."""
LEAST_BIN_CHI = 0.05
"""And this χ² at least, so that a table with few bad loans gets few bins."""
ROUND_EDGE_CHARGE = 10.0
"""An edge pays this many times that share for each further digit. The fit is nearly flat in an edge's place, so round
edges cost next to nothing, and they stay where they are when a few loans are added."""
FEW_VALUES = 8
"""A number with no more values than this is a menu or a count, whose edges need not be round."""
ALIKE_Z, ALIKE_LOG_ODDS = 0.8, 0.07
"""Neighbours whose bad rates are closer than the first, and whose weights than the second, become one bin."""
CATEGORY_CHARGE = 10
"""Times that, up to a χ² of 1, for one more bin of categories, so that those of like risk merge."""
LONE_BIN_CHI = 2.0
"""What one more bin must add to a characteristic that is classed alone."""
MOST_DEAL_CHARACTERISTICS = 3
LEAST_DEAL_SHARE, LEAST_DEAL_CHI_SHARE = 0.03, 0.003
"""A characteristic's deal points must add this share to the others' variance, and this share of the risk's."""
UNEXPLAINED_SHARE, UNEXPLAINED_SPREAD = 0.4, 0.2
"""The ratio of gain to loss is itself a characteristic only if the others leave this share of its logarithm's variance,
and this standard deviation. Otherwise their deal points decide more cheaply."""

# Evidence.
TEACHING_ROWS = 100
"""A smaller table is too small to tell chance from an effect, and is fitted as it is."""
SLAB_SHAPES = (1.0, 0.3, 1.5)
"""The variance of an effect that is a smooth trend, a random walk, or unrelated from bin to bin, for a slab of 1."""
DETECTABLE_CHI, SMALLEST_SLAB, LARGEST_SLAB = 2.0, 0.005, 4.0
"""The slab's variances run from that which would give this χ², and at least the second figure, to the third."""
INCLUSION = (0.45, 0.8)
BAYES_FACTOR = (0.3, 0.6)
"""A candidate has no support up to the first inclusion probability or Bayes factor, and all of it from the second."""
TREND_FACTOR = 1.0
"""The Bayes factor that a number's ranges need among themselves, beside what its blanks and codes tell."""
LEAST_OVERALL_FACTOR = 2.0
"""The Bayes factor by which a table must be more than noise to get a card. Noise reaches it 1 or 2 times in 100."""
LEAST_COST_FACTOR = 5.0
"""The Bayes factor, for each candidate tried, by which one must explain the costs."""
SELECTION_FREEDOM = 0.7
"""Choosing k of p candidates fits as much noise as this many times k·log(p ÷ k) parameters would."""
LEAST_REPEAT_SHARE, LEAST_CORRELATION = 0.01, 0.02
"""With fewer further loans than this share of the rows, or a lower correlation among them, each counts in full."""

# Fine bins, and the full model on them.
FINE_STEPS, FREE_STEPS, TAIL_GROWTH = 30, 20, 1.6
"""Edges are tried at this many even steps of the rows, and closer in the tails, where arrears and outliers lie."""
LEAST_FINE_ROWS = 5
MOST_CODES = 40
"""Whole numbers with more values than this are amounts, ages or counts, however their bad rates run."""
CODE_Z, CODE_SHARE = 4.0, 0.25
"""Numbers are codes if no trend explains their bad rates: what is left is this clear, and this large beside it."""
SHORTLIST, DEAL_SHORTLIST = 40, 4
"""The full model's characteristics. More slow it, and none of them would reach the card."""
SHORTLIST_ROWS = 20_000
SHORTLIST_RIDGE, SHORTLIST_ALONE = 0.1, 0.1
"""The ridge of the shortlist's forward selection, and the weight that it gives to what a candidate tells alone."""
PRIOR_BADS = 3.0
"""A bin's own odds are drawn toward the overall ones by this many customers of the rarer class."""
OWN_SHAPE = 0.5
"""The prior's weight on a number's own weights of evidence, which can have a step that no smooth trend has."""
DECIDING_SHARE = 0.3
"""The full model's share of the fit near the cut-off. More of it decides a little better, and ranks worse."""
STEP_RIDGE = 0.5
"""Holds the steps between bins steady where characteristics are nearly collinear."""
SPREAD_CURVATURE = 0.3
"""The share of a row's weight that ignores how sure the full model is of it. A shorter card is less sure."""
REFIT_STRENGTH = 0.1
"""The prior's strength on how far the chosen characteristics move to stand in for the others."""

# Edges of the free shape.
WIDTH_CHARGE = 200.0
"""In log-likelihood, for a range's squared share of the rows. Where the outcomes say little, it evens them."""
NOISE_MARGIN = 1.5
"""Differences among ranges count as far as they exceed this multiple of what chance gives."""
RATIO_WEIGHT = 0.3
"""Of the ratio of gain to loss, beside the bad rate."""

# The Bayes rule.
FULL = Belief(sharing=3, caution=0.5)
ODDS = Belief(sharing=10, caution=0.6)
DECISIONS = Belief(sharing=10, caution=0.3)
"""Edges chosen on the same rows flatter the strengths, and weighted rows do so the more."""
AMOUNTS = Belief(sharing=0.3, caution=0.5)
"""Many characteristics say a little of the odds, but one or two say nearly all of an amount."""
HALF_WEIGHTED_ROWS = 1200
"""Weights by a loan's size cost rows, so a table of this many gets them at half their power."""
FAR_WEIGHT = 0.2
"""Of a row far from the cut-off, beside 1.2 for one on it."""

# Guided inputs.
PILOT_ROWS, TUNING_ROWS, TUNING_FOLDS = 40_000, 5_000, 3
MOST_FURTHER_INPUTS = 300
LEVELLING = 0.6
"""Costs are divided by this power of the loan's size, so that a few large loans do not decide the card."""
FREE_SHAPES, POCKET_FREE_SHAPES = 0.1, 0.02
"""The weight of the prior's shapes, beside 1 for the pilot's. Pocket has no margin to keep it from fitting noise."""
SMALL_TABLE = 500
"""Up to this many rows, classes are often separable, and pocket looks for that on plain inputs."""
AMPLE_ROWS = 20
"""With this many rows to a bin, the plain perceptron gains nothing by stopping early."""
PERCEPTRON_STEPS, GUIDED_EPOCHS = 800_000, (4, 20)
"""The guided perceptron sees this many rows, in a number of epochs between the two."""
AVERAGED_ROWS, MOST_RUNS = 10_000, 8
"""On a smaller table it runs several times, until the runs together have this many rows."""
PLAIN_STEPS, PLAIN_EPOCHS = 2_000_000, (20, 2000)
"""Without a ridge the perceptron nears its optimum slowly, so a small table may get many epochs."""

# Reject inference.
REFUSED_BLANKS = 0.5
"""The refused lack a column whose share of blanks is greater by this than among the accepted. It was filled in when
a loan was made, and its blanks would otherwise stand for having been refused."""
DONORS = 20
"""What a refused applicant lacks is lent by one of this many accepted loans on either side of them."""

# The cut-off and the PD.
CHEAPER_Z, PLAIN_CHEAPER_Z = 4.0, 2.5
"""The cheapest cut-off on the training rows is lucky, so it must beat the learner's by this many standard errors.
A plain learner's plane is more often off than the break-even point of the Bayes rule."""
KNOT_QUANTILES = (0.02, 0.15, 0.4, 0.7, 0.95)
STIFFNESS = 5.0
"""The penalty on the squared distance, in log-odds, of each knot from the straight line."""
BEND_CHI, BEND_GAP = 25.0, 0.015
"""A learner's PD leaves the standard scale's straight line for a curve that gains this χ², and moves it this far."""
OPTIMISM, MOST_OPTIMISM = 1.0, 0.9
"""The χ² that each effective parameter gains by chance, and the most of the score's that is put down to it."""
BIN_FREEDOM = 0.5
"""The effective parameters of each bin of a plain learner, which its margin or its early stop holds back."""
NOTABLE_CHANGE = 0.03
"""The share of the decisions that rounding may change, on a scale of the analyst's, without a warning."""
NARROW_SPREAD = 10.0
"""Scores with a smaller standard deviation at 20 points to double the odds get 40, since rounding would blur them."""
TRIFLE = 0.01
"""Of the scores' spread, about a quarter of a point. A characteristic that moves them less gets no points."""
NOTABLE_SHARE = 0.05
"""Of the widest span of points on a free card: a smaller breach of the strict shape is not remarked on."""
