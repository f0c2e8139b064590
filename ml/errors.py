"""The expected failures. Each message names the cause and, where there is one, the remedy."""


class MatineeError(Exception):
    """A failure that the user can mend; the command line and the API show its message as it is."""


class DataError(MatineeError):
    """Input is missing, unreadable or ambiguous."""


class TooLargeError(DataError):
    """Input is past a stated limit."""


class DownloadError(DataError):
    """A MovieLens edition could not be fetched."""


class TooFewRatingsError(DataError):
    """There is not enough to learn from."""


class TooFewVerdictsError(MatineeError):
    """The model was trained on too few ratings, likes and dislikes to predict one."""


class ArtifactError(MatineeError):
    """A saved model cannot be written or used."""


class NumericalError(ArtifactError):
    """A model's arithmetic broke down, so that it has no answer to give."""


class ClusterError(MatineeError):
    """The Dask cluster cannot be reached, or could not do the work."""


class NotFoundError(MatineeError):
    """A user, movie or model is unknown."""
