"""The owner's model reads memory, and memlens checks what it says: packets, answers and the ledger of both."""
