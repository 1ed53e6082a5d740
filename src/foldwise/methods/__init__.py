"""What a run did, as a paragraph for a paper.

Each module gives the sentences of some kinds of result, without their full stops. A sentence cites
a work by writing its label in `references.toml`, and the list of references follows from the text.
"""

from foldwise.findings import READING
from foldwise.methods.design import software
from foldwise.methods.references import Reference, cited_in
from foldwise.results.base import Result


def paragraph(result: Result) -> tuple[str, list[Reference]]:
    """Empty sentences are those that do not apply."""
    reading = [own.evidence.removesuffix(".") for own in result.findings if own.code in READING]
    sentences = [*reading, *result.procedure(), software(result.settings)]
    text = " ".join(f"{own[0].upper()}{own[1:]}." for own in sentences if own)
    return text, cited_in(text)
