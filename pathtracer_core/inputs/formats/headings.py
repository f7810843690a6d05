"""The one table of known column headings, and the one way to compare a heading with it.

A heading is known only as a whole: 'Plate ID' names batches, and 'growth plate' merely mentions them.
"""

import re
from enum import Enum
from functools import lru_cache

_ID = "(ids?|identifier|names?|barcode|code|number|num|no|nr)?"
_UNIT = "((in)?(day|week|month|year)s?)?"
_DEATH = "(death|died|dead|deceased)"
_LAST_CONTACT = "(last(known)?(follow(up)?|fu|contact|visit|seen|alive))"


def _of_endpoint(names: str) -> str:
    """The headings of an endpoint's time and event: 'OS', 'os_months', 'Days to relapse', 'CNSR_OS' and so on."""
    part = "(time|duration|event|status|ind|indicator|cens|censor|censored|cnsr)?"
    return f"{_UNIT}{part}(of|to)?({names})(free)?(surv|survival|interval)?{part}{_UNIT}{part}"


class Known(Enum):
    """What a column holds. Each value is a pattern for the whole of what `heading` gives."""

    SAMPLE = f"(bcr|tcga|tumou?r)?(samples?|specimen|aliquot|cellline|run|geoaccession){_ID}|sampid|id|barcode"
    GENE = (
        "(?!ids$)"  # IDS is a gene
        f"(hugo|hgnc|mgi|entrez|ensembl|ncbi|uniprot|external|official)?(genes?|protein|transcript)?(symbols?)?{_ID}"
        f"|(probe|probeset|feature|pathway|geneset|term|row|attrib){_ID}|idref|hybridizationref"
    )
    #: A matrix's columns that may hold numbers and are never samples.
    ANNOTATION = (
        "(gene|transcript|effective|exon|feature|protein)?(length|width|start|end|stop|strand|chr|chrom|chromosome)"
        "(position|name|bp)?|entrez|seqnames|locuslink|locusid|description|cytoband|basemean|gweight|eweight|unnamed0"
    )
    #: What a long table measures.
    FEATURE = "(gene|protein|probe|transcript|feature|assay|analyte|pathway)s?(id|name|symbol)?"
    #: Marks the one to use of a sample's several entries.
    DEFAULT_ENTRY = "(is)?default(entry)?(formodel)?"

    #: The columns of a table of gene sets.
    SET = "(geneset|set|gs|pathway|term|signature|module|source|ont|tf|cluster|celltype)s?(name|id)?"
    MEMBER = "(human|hgnc|hugo|entrez|ensembl|ncbi)?(genes?|symbol|target|member)(symbols?|ids?|name)?|coreenrichment"
    WEIGHT = "weights?|coef|coefficients?|mor"
    DIRECTION = "(direction|dir|sign|regulation|modeofregulation|upordown|updown)(of(change|effect))?"

    PATIENT = f"(bcr|tcga|clinical)?(patient|participant|u?subj|subject|individual|donor|cases?)(submitter)?{_ID}"
    #: What several cells, pools or replicates were taken from.
    SPECIMEN = f"(sample|biosample|specimen|library|mouse|animal){_ID}|origident"
    AGE = f"(diagnosis)?age(atdiagnosis)?{_UNIT}"
    SEX = "sex|gender"
    BATCH = (
        f"(seq|sequencing|library|extraction|processing|rna|array|ms)?(batch|plate|flowcell){_ID}"
        f"|(seq|sequencing|ms)run{_ID}|(scan|run|seq|sequencing|processing|extraction|hybridi[sz]ation)date"
    )
    TISSUE = "tissues?(type|class|status|source|group)?|(barcode)?(sample|specimen)(type|class)(code|name)?"
    #: Often the tissue, but as often a trial's arm or a disease.
    GROUPING = (
        "tumou?r(or|vs)?normal|sourcename|(sample)?group|type|condition|class|definition|pathology"
        "|diagnosis|disease(state|status)?|status|label|category|phenotype|histology"
    )
    SUBTYPE = "subtypes?|pam(50)?|claudin|clusters?|bmi|karyotype|cyto|cytogenetics?"

    #: Whole numbers that count or measure something, and those that only label groups.
    AMOUNT = "age|count|(number|no)of|n|num|size|dose|score|nodes?|percent|weight|time|(hour|day|week|month|year)s?"
    LABEL = (
        "(batch|plate|lane|run|site|cent(er|re)|hospital|cohort|study|(int)?clust(er)?s?|(sub|geno|pheno)?type|class"
        f"|(sub)?group|arm|race|ethnicity|histology|patient|donor|subject|code|id){_ID}"
    )

    OVERALL_SURVIVAL = _of_endpoint("os|overall")
    DISEASE_SPECIFIC_SURVIVAL = _of_endpoint(
        f"dss|css|bcss|(disease|(breast)?cancer|cause)specific|{_DEATH}(from|of)(breast)?(cancer|disease)"
        "|cancer(related)?death"
    )
    PROGRESSION = _of_endpoint("pfs|pfi|progress(ion|ed)?")
    DISEASE_FREE_SURVIVAL = _of_endpoint("dfs|dfi|diseasefree")
    RELAPSE = _of_endpoint("rfs|relapsed?|recurrence|recurred")
    METASTASIS = _of_endpoint("dmfs|mfs|(distant)?metastas[ie]s")
    EVENT_FREE_SURVIVAL = _of_endpoint("efs|eventfree")
    #: A time or a status that names no endpoint.
    FOLLOW_UP = _of_endpoint(
        f"surv|survival|time|futime|fustat|followup|fu|event|status|(day|week|month|year)s|(patients?)?vital|{_DEATH}"
        f"|{_LAST_CONTACT}"
    )
    TIME_OF_DEATH = f"{_UNIT}(time)?(to)?death{_UNIT}(to|time)?"
    TIME_OF_LAST_CONTACT = f"{_UNIT}(time)?(to)?{_LAST_CONTACT}{_UNIT}(to|time)?"
    TIME_FOLLOWED = f"{_UNIT}(time)?(of)?(followup|fu)(time)?{_UNIT}"
    STATUS = "event|status|ind|indicator|fustat"
    DATE_OF_DEATH = "(date|year)(of)?death|death(date|year)"
    CAUSE_OF_DEATH = "causeofdeath|deathcause"
    #: Under these, 1 or 'yes' may as well mean that there was no event.
    CENSORING = "cens(or|ored|oring)?|cnsr|alive|living|survived"
    #: Under these, 'yes' may.
    FREEDOM = "free|surviv(al|or|ing)"
    DAYS = "days?"
    WEEKS = "weeks?"
    MONTHS = "months?"
    YEARS = "years?"


#: What databases put round a field's name: its table, as in demographic.vital_status, or GEO's channel.
_TABLE = "(admin|cases|demographic|diagnoses|follow_ups|patient|samples)"
_QUALIFIER = re.compile(rf"^{_TABLE}\.([a-z_0-9-]+\.)*|\.{_TABLE}$|[:._]ch[12]$")
_MOST_WORDS = 20
#: A wide matrix has thousands of headings, and one match tells that a gene's or a sample's is none of the known.
_ANY = re.compile("|".join(f"(?:{known.value})" for known in Known))


def heading(title: object) -> str:
    """A column's name without case, spaces or punctuation. Two headings are the same if this is."""
    return re.sub(r"[\W_]+", "", str(title).casefold())


@lru_cache(4096)
def _meanings(name: str) -> frozenset[Known]:
    if not (name and _ANY.fullmatch(name)):
        return frozenset()
    return frozenset(known for known in Known if re.fullmatch(known.value, name))


def names(title: object, *wanted: Known) -> bool:
    """Whether the whole heading is one of these."""
    meanings = _meanings(heading(title)) or _meanings(heading(_QUALIFIER.sub("", str(title))))
    return not meanings.isdisjoint(wanted)


def mentions(title: object, *wanted: Known, last: bool = False) -> bool:
    """Whether some of the heading's words in a row are one of these; with `last`, its last words.

    That is reason enough to offer a column, or to read one that the user has named, but never to give it a role.
    """
    words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(title)).casefold())[-_MOST_WORDS:]
    ends = [len(words)] if last else range(1, len(words) + 1)
    phrases = ("".join(words[start:end]) for end in ends for start in range(max(end - 4, 0), end))
    return any(re.fullmatch(known.value, phrase) for phrase in phrases for known in wanted)
