"""What a knowledge base is: rules, conditions, attributes, source spans and errors. No I/O."""
