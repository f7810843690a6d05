"""Cohorts as files."""


def write_cohort(cohort, folder):
    paths = {"expression": folder / "matrix.tsv", "gene-sets": folder / "sets.gmt", "phenotype": folder / "traits.tsv"}
    cohort.expression.to_csv(paths["expression"], sep="\t", index_label="gene")
    cohort.phenotype.to_csv(paths["phenotype"], sep="\t", index_label="sample")
    lines = ["\t".join([name, found.description, *found.genes]) + "\n" for name, found in cohort.gene_sets.items()]
    paths["gene-sets"].write_text("".join(lines))
    return paths
