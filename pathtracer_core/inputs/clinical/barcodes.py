"""What a TCGA or GTEx barcode says of its sample."""

import re

_BARCODE = re.compile(
    r"(?:((tcga[-._]\w\w[-._][a-z0-9]{4})(?:[-._](\d\d))?)[a-z]?|(gtex[-._][a-z0-9]{4,5}))(?:[-._].*)?", re.IGNORECASE
)
#: TCGA's sample type codes. Any other is a primary tumour.
_SAMPLE_TYPES = {
    **dict.fromkeys((2, 4, 40), "recurrence"),
    **dict.fromkeys((6, 7), "metastasis"),
    **dict.fromkeys(range(10, 20), "normal"),
    **dict.fromkeys(range(20, 30), "control analyte"),
    50: "cell line",
    **dict.fromkeys((60, 61), "xenograft"),
}


def barcode_starts(name: str) -> list[str]:
    """The parts of a barcode that name the patient and, if TCGA's goes on, the sample. Empty for any other name."""
    match = _BARCODE.fullmatch(name)
    return list(dict.fromkeys(filter(None, match.group(4, 2, 1)))) if match else []


def barcode_patient(name: str) -> str:
    """The patient in one spelling. A name that is no barcode stands for a patient of its own."""
    return re.sub("[._]", "-", starts[0].upper()) if (starts := barcode_starts(name)) else name


def type_code(name: str) -> int:
    """TCGA's code, in which 1 is the primary tumour. A name without a code stands for that tumour."""
    return int(match[3]) if (match := _BARCODE.fullmatch(name)) and match[3] else 1


def sample_type(name: str) -> str:
    return _SAMPLE_TYPES.get(type_code(name), "tumour")


def is_normal(name: str) -> bool:
    return sample_type(name) == "normal"


def is_tumour(name: str) -> bool:
    """Whether the sample was taken from a patient's tumour, as far as its name says."""
    return sample_type(name) in ("tumour", "recurrence", "metastasis")
