from fixtures.instances import model_instance, split

__all__ = ["model_instance", "split"]
