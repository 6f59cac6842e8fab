"""The derived stores: tables, the index, snapshots and cached judgments."""
