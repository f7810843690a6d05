"""Cohorts as files."""

from dataclasses import replace

from pathtracer_core.inputs.clinical.resolving import resolve, with_columns


def write_cohort(cohort, folder, matrix="matrix.tsv", float_format=None):
    paths = {"expression": folder / matrix, "gene-sets": folder / "sets.gmt", "phenotype": folder / "traits.tsv"}
    cohort.expression.to_csv(paths["expression"], sep="\t", index_label="gene", float_format=float_format)
    cohort.phenotype.to_csv(paths["phenotype"], sep="\t", index_label="sample")
    lines = ["\t".join([name, found.description, *found.genes]) + "\n" for name, found in cohort.gene_sets.items()]
    paths["gene-sets"].write_text("".join(lines))
    return paths


def with_phenotype(run, table, derived=(), **changes):
    """The run as if it had been made with this table and these settings, and the `derived` columns saved later."""
    settings = replace(run.settings, **changes)
    design = with_columns(resolve(table.drop(columns=list(derived)), settings), table, derived, derived=True)
    return replace(run, cohort=replace(run.cohort, phenotype=table, study_design=design), settings=settings)
