"""Decoding of brain data with confound control inside each fold and a valid p-value."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise import info, io, simulate, stimulus
    from foldwise.auditing.analysis import audit
    from foldwise.auditing.noise import simulate_null
    from foldwise.auditing.noise_result import Simulation
    from foldwise.auditing.outputs import check_predictions
    from foldwise.auditing.outputs_result import PredictionChecks
    from foldwise.auditing.result import AuditResult
    from foldwise.comparison.analysis import compare
    from foldwise.comparison.explanation import explain_decoding
    from foldwise.comparison.explanation_result import ExplanationResult
    from foldwise.comparison.result import ComparisonResult
    from foldwise.decoding.analysis import decode
    from foldwise.decoding.map_result import MapResult
    from foldwise.decoding.result import DecodingResult
    from foldwise.decoding.study import decode_study
    from foldwise.design.conditions import Data
    from foldwise.design.isolating import ConfoundIsolating
    from foldwise.encoding.analysis import encode
    from foldwise.encoding.estimator import Encoder
    from foldwise.encoding.geometry import rdm
    from foldwise.encoding.geometry_result import RdmResult
    from foldwise.encoding.result import EncodingResult
    from foldwise.errors import InputError
    from foldwise.findings import Finding
    from foldwise.groups.analysis import group
    from foldwise.groups.result import GroupResult
    from foldwise.io.continuous import Recording
    from foldwise.models.confounds import ConfoundRegressor
    from foldwise.models.estimators import LDA, SVM, Logistic, NaiveBayes, Ridge
    from foldwise.over import Atlas, Neighborhoods, Searchlight, Windows
    from foldwise.over.corrections import TFCE, Cluster
    from foldwise.posthoc.decomposition import Decomposition, decompose
    from foldwise.posthoc.estimators import Beamformer, PostHoc
    from foldwise.posthoc.modifiers import (
        L2,
        ChannelWeights,
        Function,
        GrandAverage,
        Kronecker,
        Separable,
        Shrinkage,
        TimeWindow,
    )
    from foldwise.results.storage import load

__version__ = "0.1.0"

__all__ = [
    "L2",
    "LDA",
    "SVM",
    "TFCE",
    "Atlas",
    "AuditResult",
    "Beamformer",
    "ChannelWeights",
    "Cluster",
    "ComparisonResult",
    "ConfoundIsolating",
    "ConfoundRegressor",
    "Data",
    "DecodingResult",
    "Decomposition",
    "Encoder",
    "EncodingResult",
    "ExplanationResult",
    "Finding",
    "Function",
    "GrandAverage",
    "GroupResult",
    "InputError",
    "Kronecker",
    "Logistic",
    "MapResult",
    "NaiveBayes",
    "Neighborhoods",
    "PostHoc",
    "PredictionChecks",
    "RdmResult",
    "Recording",
    "Ridge",
    "Searchlight",
    "Separable",
    "Shrinkage",
    "Simulation",
    "TimeWindow",
    "Windows",
    "audit",
    "check_predictions",
    "compare",
    "decode",
    "decode_study",
    "decompose",
    "encode",
    "explain_decoding",
    "group",
    "info",
    "io",
    "load",
    "rdm",
    "simulate",
    "simulate_null",
    "stimulus",
]

# Names are imported on first use, so that the command line starts at once.
_MODULES = {
    "auditing.analysis": ["audit"],
    "auditing.noise": ["simulate_null"],
    "auditing.noise_result": ["Simulation"],
    "auditing.outputs": ["check_predictions"],
    "auditing.outputs_result": ["PredictionChecks"],
    "auditing.result": ["AuditResult"],
    "comparison.analysis": ["compare"],
    "comparison.explanation": ["explain_decoding"],
    "comparison.explanation_result": ["ExplanationResult"],
    "comparison.result": ["ComparisonResult"],
    "decoding.analysis": ["decode"],
    "decoding.map_result": ["MapResult"],
    "decoding.result": ["DecodingResult"],
    "decoding.study": ["decode_study"],
    "design.conditions": ["Data"],
    "design.isolating": ["ConfoundIsolating"],
    "encoding.analysis": ["encode"],
    "encoding.estimator": ["Encoder"],
    "encoding.geometry": ["rdm"],
    "encoding.geometry_result": ["RdmResult"],
    "encoding.result": ["EncodingResult"],
    "errors": ["InputError"],
    "findings": ["Finding"],
    "groups.analysis": ["group"],
    "groups.result": ["GroupResult"],
    "io.continuous": ["Recording"],
    "models.confounds": ["ConfoundRegressor"],
    "models.estimators": ["LDA", "SVM", "Logistic", "NaiveBayes", "Ridge"],
    "over": ["Atlas", "Neighborhoods", "Searchlight", "Windows"],
    "over.corrections": ["TFCE", "Cluster"],
    "posthoc.decomposition": ["Decomposition", "decompose"],
    "posthoc.estimators": ["Beamformer", "PostHoc"],
    "posthoc.modifiers": [
        "L2",
        "ChannelWeights",
        "Function",
        "GrandAverage",
        "Kronecker",
        "Separable",
        "Shrinkage",
        "TimeWindow",
    ],
    "results.storage": ["load"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"foldwise.{module}"), name)
    if name in __all__:
        return import_module(f"foldwise.{name}")
    raise AttributeError(f"module 'foldwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
