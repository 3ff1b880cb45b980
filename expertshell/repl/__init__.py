"""The interactive shell: a consultation, and a workbench for the rules behind it."""
