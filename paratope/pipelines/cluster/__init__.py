"""Ray: starting or joining a cluster, and running tasks on it. No other part of Paratope imports it."""
