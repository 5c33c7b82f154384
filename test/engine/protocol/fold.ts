import type { RunEvent } from '../../../src/engine/protocol';
import { entrySchema } from '../../../src/engine/protocol/events';
import { JournalState } from '../../../src/engine/protocol/state';
import { featureOf } from '../../../src/engine/protocol/storyKey';
import { parsePrd } from '../../../src/prd/parse';

/** A journal in memory, for one PRD called `prd.md`. */
export class Fold {
  readonly state = new JournalState();
  readonly isLive = false;
  readonly placeOf = (prd: string) => {
    const { awaitsMerge, branch = '' } = this.state.prds.get(prd) ?? {};
    return awaitsMerge ? ({ is: 'elsewhere', branch } as const) : ({ is: 'here' } as const);
  };
  prd = parsePrd('', 'markdown');

  constructor(text = '') {
    this.edit(() => text);
  }

  edit(change: (text: string) => string) {
    this.prd = parsePrd(change(this.prd.text), 'markdown');
  }

  add(...events: RunEvent[]) {
    for (const event of events)
      this.state.apply(entrySchema.parse({ ...event, time: '2031-04-09T10:00:00Z' }));
  }

  story = (id: string) => this.prd.stories.find((story) => story.id === id)!;
  ref = (id: string) => this.state.refOf('prd.md', this.prd, this.story(id));
  record = (id: string) => this.state.recordOf(this.ref(id));

  startRun(run: string, more: object = { request: { overrides: {} } }) {
    this.add(
      { type: 'runStarted', version: 1, run, prds: ['prd.md'], agent: 'command', settings: {}, ...more },
      {
        type: 'workstreamStarted',
        prd: 'prd.md',
        feature: featureOf(this.prd),
        base: 'a',
        isDetached: false,
        checks: [],
      },
    );
  }

  endRun = () => this.add({ type: 'runEnded', outcome: 'complete', message: '' });

  attempt(id: string, ref = this.ref(id)) {
    this.add({ type: 'attemptStarted', ...ref, title: this.story(id).title, attempt: 1, log: `${id}.log` });
  }

  finish(id: string) {
    this.attempt(id);
    this.add({ type: 'storyDone', ...this.ref(id), files: [], unchecked: false, summary: '', patterns: [] });
    this.edit((text) => text.replace(`[ ] ${id}`, `[x] ${id}`));
  }

  fail(id: string) {
    this.attempt(id);
    this.add({ type: 'storyFailed', ...this.ref(id), reason: 'No luck' });
  }
}
