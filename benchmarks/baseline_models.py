"""Third-party models. Each loader returns a function from texts to scores, whose sign is the polarity."""

from collections.abc import Callable

TextScorer = Callable[[list[str]], list[float]]

BERT_MODEL_ID = "nlptown/bert-base-multilingual-uncased-sentiment"


def load_vader() -> TextScorer:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyzer = SentimentIntensityAnalyzer()
    return lambda texts: [analyzer.polarity_scores(text)["compound"] for text in texts]


def load_snownlp() -> TextScorer:
    from load_snownlp import SnowNLP

    return lambda texts: [SnowNLP(text).sentiments - 0.5 for text in texts]


def load_bert(use_bfloat16: bool = False) -> TextScorer:
    """The returned function runs on one thread, in batches of eight texts of similar length."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(BERT_MODEL_ID)
    model = AutoModelForSequenceClassification.from_pretrained(BERT_MODEL_ID).eval()
    model.to(torch.bfloat16 if use_bfloat16 else torch.float32)

    @torch.inference_mode()
    def score_texts(texts: list[str]) -> list[float]:
        indices_by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        scores = torch.zeros(len(texts))
        for start in range(0, len(texts), 8):
            batch_indices = indices_by_length[start : start + 8]
            batch = tokenizer(
                [texts[index] for index in batch_indices], padding=True, truncation=True, return_tensors="pt"
            )
            scores[batch_indices] = model(**batch).logits.float().softmax(dim=1) @ torch.tensor(
                [-1.0, -1, 0, 1, 1]
            )
        return scores.tolist()

    return score_texts
