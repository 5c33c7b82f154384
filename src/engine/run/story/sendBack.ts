import { count } from '../../../base/text';
import type { Candidate } from '../../landing/candidate';
import { gapText } from '../../protocol/proof';
import type { Evidence, Gap } from '../../protocol/values';
import { failed, type Gate } from '../../verify/gates';
import type { JudgedWork } from './story';

/** An agent whose work passes, but is not proven, is sent back once. That can only help: if its second try is worse, the first lands. */
export class SendBack {
  /** The work that passed, until the second try has been judged. */
  first?: { candidate: Candidate; evidence: Evidence; work: JudgedWork };
  private hasHappened = false;

  gate(work: () => JudgedWork, mayRetry: boolean): Gate {
    return ({ candidate, evidence, verdict }) => {
      if (this.first && (verdict.says === 'needs-review' || isWorse(evidence, this.first.evidence)))
        return { objection: failed('It proves less than the first.') };
      const gaps = evidence.gaps?.filter(({ isFixable }) => isFixable) ?? [];
      if (this.hasHappened || !mayRetry || gaps.length === 0 || verdict.says === 'needs-review') return {};
      [this.hasHappened, this.first] = [true, { candidate, evidence, work: work() }];
      const detail = [
        gaps.map((gap) => `- ${gapText(gap)}`).join('\n'),
        'For each of these, finish the code if it is unfinished, and add or sharpen a test so that it shows that. Take out a line only if the story does not need it. Then name the test for every criterion in an EVIDENCE line. If no test can show one, say so and leave it: the work is committed either way.',
      ].join('\n\n');
      const [firstFinding, ...others] = gaps.map(gapText);
      const reason = `The checks pass, but the story is not proven, so the agent is sent back once. ${firstFinding}${others.length > 0 ? ` And ${count(others.length, 'other finding')}.` : ''}`;
      return { objection: { is: 'failed', failure: { reason, detail, problems: [{ code: 'sent-back' }] } } };
    };
  }
}

/** Fewer criteria are shown, or as many with more against them. */
function isWorse({ gaps: second = [] }: Evidence, { gaps: first = [] }: Evidence): boolean {
  const more = (kind?: Gap['kind']): number =>
    second.filter((gap) => gap.kind === (kind ?? gap.kind)).length -
    first.filter((gap) => gap.kind === (kind ?? gap.kind)).length;
  return (more('unseen') || more('unproven') || more('criterion') || more()) > 0;
}
