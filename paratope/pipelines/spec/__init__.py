"""From a study file to a plan. Bad input ends here."""
