"""Training from scratch: the network, the n-gram model, PLTS, and the ensemble that combines them."""

from pathlib import Path

import torch

from reviewpulse.model.parameters import ModelParameters
from reviewpulse.model.persistence import ModelDescription
from reviewpulse.progress import print_status
from reviewpulse_training.calibration import calibrate_model
from reviewpulse_training.checkpoint import TrainedModel, read_checkpoint_layout
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.distillation.labelling import Teachers
from reviewpulse_training.estimators.domain_classifier import fit_domain_classifier
from reviewpulse_training.estimators.ensemble import INITIAL_ENSEMBLE
from reviewpulse_training.estimators.ngrams import fit_ngram_model
from reviewpulse_training.estimators.plts import fit_plts
from reviewpulse_training.lexicons.word_table import WordTable
from reviewpulse_training.network.bilstm import BiLstmEa
from reviewpulse_training.network.embedding import CompositeEmbedding
from reviewpulse_training.network.loss import Objective, WordBatchSource
from reviewpulse_training.network.schedule import fit_network
from reviewpulse_training.network.trainer import DEVICE
from reviewpulse_training.network.warm_start import initialize_network
from reviewpulse_training.preparation import PreparedData, prepare_data


def train_model(
    sources: TrainingSources,
    config: TrainingConfig,
    checkpoint_directory: Path,
    teachers: Teachers | None = None,
    initial_model: TrainedModel | None = None,
) -> TrainedModel:
    sources.validate()
    layout = read_checkpoint_layout(checkpoint_directory)
    sources = sources.add_packaged_data(config, layout)
    data = prepare_data(sources, teachers, initial_model, layout, config, checkpoint_directory)
    dev_corpus = Corpus.from_datasets(
        sources.dev_sets, TokenizedTexts.from_datasets(sources.dev_sets), data.vocabulary
    )
    parameters = fit_parameters(data, dev_corpus, config)
    annotated_dev = AnnotatedCorpus.from_corpus(dev_corpus, data.vocabulary, parameters.domain_classifier)
    network = train_bilstm(
        data, annotated_dev.to_serving_corpus(), config, checkpoint_directory, initial_model
    )
    model = TrainedModel(network, parameters, describe_model(sources, data, network, config))
    model = calibrate_model(model, sources.dev_sets, sources.synthetic_names)
    model.save(checkpoint_directory)
    return model


def fit_parameters(data: PreparedData, dev_corpus: Corpus, config: TrainingConfig) -> ModelParameters:
    """Fit every component but the network and the ensemble."""
    vocabulary = data.vocabulary
    domain_classifier = fit_domain_classifier(data.labelled_corpus, vocabulary)
    ngram_model = fit_ngram_model(data.network_corpus, config.seed)
    print_status("Fitting the PLTS dictionary and SVM")
    annotated_train, annotated_dev = (
        AnnotatedCorpus.from_corpus(corpus, vocabulary, domain_classifier)
        for corpus in (data.labelled_corpus, dev_corpus)
    )
    dictionary, svm = fit_plts(
        annotated_train, annotated_dev, WordTable.load().build_lexicon(vocabulary), config
    )
    return ModelParameters(vocabulary, domain_classifier, dictionary, svm, ngram_model, INITIAL_ENSEMBLE)


def train_bilstm(
    data: PreparedData,
    dev_corpus: Corpus,
    config: TrainingConfig,
    checkpoint_directory: Path,
    initial_model: TrainedModel | None = None,
) -> BiLstmEa:
    vocabulary, corpus = data.vocabulary, data.network_corpus
    torch.manual_seed(config.seed)
    network = BiLstmEa(vocabulary, config, data.segment_targets.layout)
    composite_embedding = CompositeEmbedding(vocabulary, config.embedding_size, data.pretrained_vectors)
    if initial_model:
        initialize_network(network, composite_embedding, initial_model, vocabulary)
    if not network.is_published:
        network.word_embedding.table = composite_embedding
    network.to(DEVICE)
    train_objective = Objective(
        network, corpus, WordBatchSource(corpus, vocabulary, network), segment_targets=data.segment_targets
    )
    dev_objective = Objective(network, dev_corpus, WordBatchSource(dev_corpus, vocabulary, network))
    fit_network(network, train_objective, dev_objective, data.oversampling, config, checkpoint_directory)
    if not network.is_published:
        network.word_embedding.table = composite_embedding.to_embedding()
    return network


def describe_model(
    sources: TrainingSources, data: PreparedData, network: BiLstmEa, config: TrainingConfig
) -> ModelDescription:
    return ModelDescription(
        languages=sources.detect_languages(),
        emoticons_as_words=network.emoticons_as_words,
        finds_aspects=bool(len(data.segment_targets.columns)),
        settings=config.to_stored(),
        training_rows=data.network_corpus.count_reviews(),
        dev_quality={},
        finds_topics=network.layout.has_topics,
    )
