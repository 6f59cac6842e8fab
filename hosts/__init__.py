"""The plugins for agents' hosts, and what installs them."""
