"""What is worth telling the owner unasked."""
