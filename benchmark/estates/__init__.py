"""Made-up policy objects as Terraform and the clouds hold them, with the verdicts that they must get."""
