"""Installed skills: their instructions, resources and scripts."""
