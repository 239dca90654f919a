"""Phenotypes for genetic studies: a test of enrichment in carriers, and PLINK's phenotype file."""
