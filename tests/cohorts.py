"""Cohorts as files."""


def write_cohort(cohort, folder, matrix="matrix.tsv", float_format=None):
    paths = {"expression": folder / matrix, "gene-sets": folder / "sets.gmt", "phenotype": folder / "traits.tsv"}
    cohort.expression.to_csv(paths["expression"], sep="\t", index_label="gene", float_format=float_format)
    cohort.phenotype.to_csv(paths["phenotype"], sep="\t", index_label="sample")
    lines = ["\t".join([name, found.description, *found.genes]) + "\n" for name, found in cohort.gene_sets.items()]
    paths["gene-sets"].write_text("".join(lines))
    return paths
