"""The one place that knows pandas, Polars, Arrow and Hugging Face. It imports none that the user has not."""
