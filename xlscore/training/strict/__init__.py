"""The strict shape: a short card that follows a full model as closely as its rules allow."""
