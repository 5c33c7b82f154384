import { type Connection, Emitter, TextDocuments } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { Prd } from '../prd/model';
import { formatOf } from '../prd/parse';
import { prdFrom } from '../workspace/prdFile';
import { PrdDocument } from './prdDocument';
import { isPrd, isWorthParsing } from './recognize';
import type { Workspace } from './workspace';

interface Reading {
  version: number;
  /** Absent when the text was not worth parsing. */
  prd?: Prd;
  /** Absent when the text is no PRD. */
  document?: PrdDocument;
}

/** The open documents that are PRDs. Each version is parsed once, for all features. */
export class PrdDocuments {
  private readonly open = new TextDocuments(TextDocument);
  private readonly readings = new Map<string, Reading>();
  private readonly changes = new Emitter<string>();

  /** Gives the URI of any document that was opened, edited, closed or judged by new settings. */
  readonly onDidChange = this.changes.event;

  constructor(
    connection: Connection,
    private readonly workspace: Workspace,
  ) {
    this.open.onDidChangeContent(({ document }) => this.update(document));
    this.open.onDidSave(({ document }) => workspace.noteSave(document.uri));
    this.open.onDidClose(({ document }) => {
      this.readings.delete(document.uri);
      this.changes.fire(document.uri);
    });
    workspace.onDidChange(() => {
      for (const source of this.open.all()) {
        const prd = this.readings.get(source.uri)?.prd;
        // Another tag may be the current one now.
        this.update(source, prd?.options.tag === undefined ? prd : undefined);
      }
    });
    this.open.listen(connection);
  }

  get(uri: string): PrdDocument | undefined {
    return this.readings.get(uri)?.document;
  }

  private update(source: TextDocument, parsed?: Prd): void {
    const isEdit = this.readings.get(source.uri)?.version !== source.version;
    const wasPrd = isEdit && this.get(source.uri) !== undefined;
    // If reading throws, no stale spans stay behind.
    this.readings.delete(source.uri);
    this.readings.set(source.uri, { version: source.version, ...this.read(source, wasPrd, parsed) });
    this.changes.fire(source.uri);
  }

  private read(source: TextDocument, wasPrd: boolean, parsed?: Prd): Pick<Reading, 'prd' | 'document'> {
    const place = this.workspace.placeOf(source);
    const { path, location } = place;
    const text = source.getText();
    const clues = { location, wasPrd };
    if (!isWorthParsing(text, formatOf(path, text), clues)) return {};
    const prd = parsed ?? prdFrom(path, text);
    return { prd, document: isPrd(prd, clues) ? new PrdDocument(source, prd, place) : undefined };
  }
}
