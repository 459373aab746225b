"""Bayesian networks: learning their structure, comparing them, and asking them questions."""

import warnings

# pgmpy 1.1 imports one of its own deprecated modules, and warns its users about it.
warnings.filterwarnings("ignore", message=r"`pgmpy\.estimators\.\w+` is deprecated", category=FutureWarning)
