import type { Range, WorkspaceEdit } from 'vscode-languageserver/node';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { lint, type LintOptions, type Problem } from '../prd/lint';
import type { Prd, Span, TextEdit } from '../prd/model';

/**
 * One version of an open PRD. Its spans count in the editor's text, never in the file on disk, which
 * may have a BOM or other line endings. Do not keep one across an `await`: the text moves on.
 */
export class PrdDocument {
  readonly uri: string;
  readonly version: number;
  readonly problems: readonly Problem[];

  constructor(
    private readonly source: TextDocument,
    readonly prd: Prd,
    readonly lintOptions: LintOptions,
  ) {
    this.uri = source.uri;
    this.version = source.version;
    // A PRD that is still prose, or empty, is only unfinished.
    const isShown = ({ rule }: Problem): boolean => rule !== 'no-stories' || prd.instead?.isNearMiss === true;
    this.problems = lint(prd, lintOptions).filter(isShown);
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
