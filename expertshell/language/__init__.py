"""The rule language and expert trees: reading them into a rule base, and printing one."""
