"""The web page: `app` answers its requests, `workers` runs each as one of the `jobs`, and `static` is the page."""
