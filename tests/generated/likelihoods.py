"""Random likelihoods in the shapes that people write, which are those that the optimiser treats specially."""

from generated.expressions import Expressions, real
from generated.inputs import name_of
from generated.text import TILDE, Node, line, phrase

# The family, its suffix, the prefixes of its variate, and its arguments: M is the predictor and S a scale.
FAMILIES = [("normal", "_lpdf", "yyz", "M, S")] * 7 + [
    ("student_t", "_lpdf", "y", "4, M, S"),
    ("lognormal", "_lpdf", "w", "M, S"),
    ("logistic", "_lpdf", "y", "M, S"),
    ("gamma", "_lpdf", "w", "S, exp(-M)"),
    ("exponential", "_lpdf", "w", "exp(M)"),
    ("bernoulli_logit", "_lpmf", ["bit"], "M"),
    ("bernoulli", "_lpmf", ["bit"], "inv_logit(0.3 * M)"),
    ("binomial_logit", "_lpmf", ["count"], "6, M"),
    ("poisson_log", "_lpmf", ["count"], "M"),
    ("poisson", "_lpmf", ["count"], "exp(M)"),
    ("neg_binomial_2_log", "_lpmf", ["count"], "M, S"),
]


class Likelihoods(Expressions):
    def predictor(self, scope):
        def product():
            inner = self.affordable(scope)
            if not (inner and scope.indices and scope.parameters):
                return None
            row = self.recent(scope.indices)
            slopes = name_of("b", inner)
            if self.sizes["J"] and self.chance(0.3):
                slopes = f"{name_of('c', 'J', inner)}[{self.index(scope, 'J')}]"
            return real("@[@] * @", name_of("x", row.size, inner), row.text, slopes)

        def term():
            return self.choose(
                (3, lambda: real("@", self.parameter(scope))),
                (5, lambda: real("@ * @", self.parameter(scope), self.datum(scope))),
                (1, lambda: real("@ * @ * @", self.parameter(scope), self.datum(scope), self.datum(scope))),
                (2, product),
                (2, lambda: (element := self.real_element(scope)) and real("@", element)),
                (1, lambda: self.real(scope, 2)),
            )

        found = term()
        for _ in range(self.pick([0, 1, 1, 2])):
            found = real("(@ + @)", found, term())
        return found

    def vector_predictor(self, scope, size):
        def node(template, *parts):
            return Node(f"vector {size}", template, list(parts))

        other = self.affordable(scope, size)

        def term():
            return self.choose(
                (3, lambda: node("@ * @", self.parameter(scope), name_of(self.pick("xz"), size))),
                (2, lambda: other and node("@ * @", name_of("x", size, other), self.vector(scope, other, 0))),
                (
                    2 * bool(self.sizes["J"]),
                    lambda: node("@[@]", self.vector(scope, "J", 0), self.indices(scope, size, "J")),
                ),
                (3, lambda: self.vector(scope, size)),
            )

        return node("(@ + @)", term(), term() if self.chance(0.5) else self.real(scope, 0))

    def observation(self, scope, size=None):
        """The parts of a `~` statement, for one element or for `size` of them."""
        # stanli cannot take an empty array of integers.
        gaussian = self.sizes.get(size) == 0 or (self.plain and self.chance(0.5))
        name, suffix, prefixes, template = FAMILIES[0] if gaussian else self.pick(FAMILIES)
        if size is None:
            variate = self.given(scope, prefixes, min(len(scope.indices), self.pick([1, 2])))
            predictor = self.predictor(scope)
        else:
            variate, predictor = name_of(self.pick(prefixes), size), self.vector_predictor(scope, size)
            if self.chance(0.25) and (part := self.range(scope, size)):
                if suffix == "_lpmf":  # stanli cannot take an empty slice of integers
                    part = f"({self.index(scope, size)}):{size}"
                variate, predictor = f"{variate}[{part}]", phrase("(@)[@]", predictor, part)
        if name in ("normal", "student_t") and self.chance(0.2):
            variate, predictor = predictor, variate
        parts = [phrase("(@)", predictor) if one == "M" else self.positive(scope) for one in template if one in "MS"]
        return [name, suffix, variate, phrase(template.replace("M", "@").replace("S", "@"), *parts)]

    def log_density(self, scope, size=None):
        return real("@@(@ | @)", *self.observation(scope, size))

    def increment(self, scope, size=None):
        def one():
            return self.log_density(scope, size)

        def censored():
            tail = self.pick(["lcdf", "lccdf"])
            return line(
                "target += logistic_@(@ | tanh(@), @);",
                tail,
                self.datum(scope),
                self.predictor(scope),
                self.positive(scope),
            )

        def observed():
            y = self.given(scope, ["holed"])
            parts = (
                y,
                y,
                Node(TILDE, "", ["normal", "_lpdf", y, phrase("@, @", self.predictor(scope), self.positive(scope))]),
            )
            return line("if (!is_nan(@) && !is_inf(@)) @", *parts)

        return self.choose(
            (0.5, observed),
            (6, lambda: line("@", Node(TILDE, "", self.observation(scope, size)))),
            (2, lambda: line("target += @;", one())),
            (1, lambda: line("target += @ * @;", self.pick([self.datum, self.parameter, self.integer])(scope), one())),
            (1, lambda: line("target += log_mix(inv_logit(@), @, @);", self.parameter(scope), one(), one())),
            (1, lambda: line("target += -0.5 * square(@ - (@));", self.datum(scope), self.predictor(scope))),
            (0.3, censored),
        )
