import type { Position, Range, WorkspaceEdit } from 'vscode-languageserver/node';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { type StoryView, storyViews } from '../engine/present';
import { lint, type LintOptions, type Problem } from '../prd/lint';
import type { Prd, Span, Story, TextEdit } from '../prd/model';
import { contains } from '../prd/text';
import { locateSpec, type SpecLocation } from '../workspace/specs';
import type { Place } from './workspace';

/**
 * One version of an open PRD. Its spans count in the editor's text, never in the file on disk, which
 * may have a BOM or other line endings. Do not keep one across an `await`: the text moves on.
 */
export class PrdDocument {
  readonly uri: string;
  readonly version: number;
  readonly isOnDisk: boolean;
  readonly lintOptions: LintOptions;
  readonly problems: readonly Problem[];

  constructor(
    private readonly source: TextDocument,
    readonly prd: Prd,
    private readonly place: Place,
  ) {
    this.lintOptions = place.lintOptions();
    this.isOnDisk = place.project !== undefined;
    this.uri = source.uri;
    this.version = source.version;
    // A PRD that is still prose, or empty, is only unfinished.
    const isShown = ({ rule }: Problem): boolean => rule !== 'no-stories' || prd.instead?.isNearMiss === true;
    this.problems = lint(prd, this.lintOptions).filter(isShown);
  }

  /** Each story with its state, which runs change while the text stays. */
  views(): StoryView[] {
    const { path, ralph } = this.place;
    return ralph?.().storiesOf({ path, prd: this.prd }) ?? storyViews(path, this.prd);
  }

  /** The story whose ID stands here, as its own or as a dependency. */
  mentionAt(position: Position): { story: Story; span: Span } | undefined {
    const offset = this.offsetAt(position);
    for (const story of this.prd.stories) {
      if (story.idSpan && contains(story.idSpan, offset)) return { story, span: story.idSpan };
      const dependency = story.dependsOn.find(({ span }) => contains(span, offset));
      if (dependency?.story) return { story: dependency.story, span: dependency.span };
    }
    return undefined;
  }

  /** A file that the PRD names. */
  locate(name: string): SpecLocation | undefined {
    return this.place.project && locateSpec(this.place.project, this.place.path, name);
  }

  offsetAt(position: Position): number {
    return this.source.offsetAt(position);
  }

  rangeOf({ start, end }: Span): Range {
    return { start: this.source.positionAt(start), end: this.source.positionAt(end) };
  }

  spanOf({ start, end }: Range): Span {
    return { start: this.source.offsetAt(start), end: this.source.offsetAt(end) };
  }

  workspaceEditOf(edits: readonly TextEdit[]): WorkspaceEdit {
    const changes = edits.map(({ span, text }) => ({ range: this.rangeOf(span), newText: text }));
    return { changes: { [this.uri]: changes } };
  }
}
