"""Makes tool and agent steps for a program behind the proxy, from its model calls alone."""
