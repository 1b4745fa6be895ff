from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """One model instance × PPL × algorithm."""

    instance: str  # MODEL or MODEL.INSTANCE
    ppl: str
    algorithm: str

    @property
    def model(self) -> str:
        return self.instance.partition(".")[0]

    @property
    def name(self) -> str:
        return f"{self.instance}/{self.ppl}/{self.algorithm}"
