"""Presidio with es_core_news_md, and digits deleted: the baseline of the anonymizer's benchmarks.

They run this script with the Python of an environment that holds presidio-analyzer and the model.
For each line of stdin, a JSON list of texts, it prints a line with their spans and the time taken.
"""

import json
import re
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider


def main() -> None:
    # Left alone, the e-mail recognizer downloads a list of domains.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    models = [{"lang_code": "es", "model_name": "es_core_news_md"}]
    provider = NlpEngineProvider(nlp_configuration={"nlp_engine_name": "spacy", "models": models})
    analyzer = AnalyzerEngine(nlp_engine=provider.create_engine(), supported_languages=["es"])
    analyzer.analyze("Texto de prueba.", language="es")
    for line in sys.stdin:
        texts = json.loads(line)
        start = time.process_time()
        spans = [
            [(result.start, result.end) for result in analyzer.analyze(text, language="es")]
            + [digits.span() for digits in re.finditer(r"\d+", text)]
            for text in texts
        ]
        print(json.dumps({"seconds": time.process_time() - start, "spans": spans}), flush=True)


if __name__ == "__main__":
    main()
