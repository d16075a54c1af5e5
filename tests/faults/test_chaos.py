from tests.faults import chaos


def test_no_fault_type_loses_duplicates_or_reorders_records(tmp_path):
    result = chaos.run_chaos_test(tmp_path, seed=1, fault_count=len(chaos.FAULT_WEIGHTS), review_count=20_000)
    assert set(result.fault_counts) == set(chaos.FAULT_WEIGHTS)
    assert result.audit.violations == {}
    assert result.audit.input_count == result.sent_count >= 20_000
