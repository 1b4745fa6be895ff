from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """One model instance × PPL × algorithm."""

    instance: str  # MODEL or MODEL.INSTANCE
    label: str  # PPL or PPL.PROGRAM
    algorithm: str

    @property
    def model(self) -> str:
        return self.instance.partition(".")[0]

    @property
    def ppl(self) -> str:
        return self.label.partition(".")[0]

    @property
    def program(self) -> str | None:
        return self.label.partition(".")[2] or None

    @property
    def name(self) -> str:
        return f"{self.instance}/{self.label}/{self.algorithm}"
