"""From a question, as people type it, to the names that it may mean."""

import re

from activevision.app.targets import canonical

_ASKING = re.compile(
    r"^(please,? )?((can|could) you )?"
    r"(where('s|s| is| are| did i (put|leave))|find( me)?|look for|search for|locate|show me"
    r"|is there|are there) "
)
_ARTICLE = re.compile(r"^(the|an?|my|our|some|any|all( the)?) ")
_ENDING = re.compile(r"(,? please)?[ ?!.]*$")
_PLURALS = (("ies", "y"), ("ves", "fe"), ("ves", "f"), ("es", ""), ("s", ""))


def bare(phrase: str) -> str:
    """Without the question round it, and without its article."""
    return readings(phrase, plural=False)[-1]


def readings(phrase: str, plural: bool = True) -> list[str]:
    """Closest first, as a taught "my mug" must come before any "mug"."""
    names = [canonical(phrase)]
    for pattern in (_ENDING, _ASKING, _ARTICLE):
        names.append(pattern.sub("", names[-1].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")) or names[-1])
    if plural:
        # These are guesses, which count only where a target has that name: "scissors" stays as it is.
        names += [
            name.removesuffix(end) + one for name in names for end, one in _PLURALS if name.endswith(end)
        ]
    return list(dict.fromkeys(names))
