"""What a project's tree, manifests and history prove about the lines that describe it. None of its code is run."""
