"""Analyses of a fit: priors, sensitivity, evidence, prediction and calibration."""
