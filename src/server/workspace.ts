import { basename, dirname, join } from 'node:path';
import {
  type Connection,
  DidChangeWatchedFilesNotification,
  Emitter,
  type InitializeParams,
} from 'vscode-languageserver/node';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { messageOf } from '../base/errors';
import type { RalphProject } from '../engine';
import type { LintOptions } from '../prd/lint';
import { locationName } from '../workspace/discover';
import { locationMatcher } from '../workspace/extraLocations';
import { isInside, realPath } from '../workspace/files';
import { type Location, locationOf } from '../workspace/locations';
import { lintOptionsFor } from '../workspace/problems';
import { type Project, projectAt } from '../workspace/project';
import { Configs } from './configs';
import { OpenProjects } from './openProjects';
import { Twins } from './twins';

/** Where a document stands, and how it is linted there. */
export interface Place {
  path: string;
  location: Location;
  lintOptions: () => LintOptions;
  /** Absent for a document that is not on disk. */
  project?: Project;
  ralph?: () => RalphProject;
}

/** What Ralph's own extension says of itself. Other editors say nothing. */
export interface ClientTraits {
  hasRalphCommands?: boolean;
  /** The editor marks JSON syntax errors by itself. */
  marksJsonSyntax?: boolean;
}

const EXTENSIONS: Partial<Record<string, string>> = {
  markdown: 'md',
  json: 'json',
  jsonc: 'jsonc',
  yaml: 'yaml',
};
const MOST_CACHED_PLACES = 1000;

/** What the server knows beyond the open text: folders, settings and configs, cached until they change. */
export class Workspace {
  private folders: string[] = [];
  private isExtraLocation = locationMatcher([]);
  private readonly places = new Map<string, Place>();
  private readonly configs = new Configs((message) => this.connection.console.warn(message));
  private readonly changes = new Emitter<void>();

  readonly onDidChange = this.changes.event;
  private readonly twins = new Twins((): void => {
    this.changes.fire();
  });
  readonly projects = new OpenProjects();
  client: ClientTraits = {};

  constructor(private readonly connection: Connection) {
    connection.onDidChangeWatchedFiles(() => this.refresh());
    connection.onDidChangeConfiguration(({ settings }) => {
      this.takeSettings((settings as { ralph?: unknown } | null)?.ralph);
      this.refresh();
    });
  }

  initialize(params: InitializeParams): void {
    // Editors without workspace folders still send `rootUri`.
    const { rootUri } = params as { rootUri?: string | null };
    this.folders = filePaths(params.workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []));
    this.takeSettings(params.initializationOptions);
    this.client = (params.initializationOptions as ClientTraits | undefined) ?? {};
    const abilities = params.capabilities.workspace;
    this.connection.onInitialized(() => {
      if (abilities?.workspaceFolders) this.followFolders();
      if (abilities?.didChangeWatchedFiles?.dynamicRegistration) this.watchConfigs();
    });
  }

  placeOf(document: TextDocument): Place {
    const key = `${document.languageId} ${document.uri}`;
    if (this.places.size > MOST_CACHED_PLACES) this.places.clear();
    const place = this.places.get(key) ?? this.findPlace(document);
    this.places.set(key, place);
    return place;
  }

  /** Not every editor watches files, so a save of the config or of a JSON PRD counts too. */
  noteSave(uri: string): void {
    if (uri.endsWith('.json')) this.refresh();
  }

  private refresh(): void {
    this.places.clear();
    this.configs.clear();
    this.twins.clear();
    this.changes.fire();
  }

  private takeSettings(settings: unknown): void {
    const globs = (settings as { prdLocations?: unknown } | null | undefined)?.prdLocations;
    if (!Array.isArray(globs)) return;
    this.isExtraLocation = locationMatcher(globs.filter((glob) => typeof glob === 'string'));
  }

  private followFolders(): void {
    this.connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      const gone = filePaths(removed.map(({ uri }) => uri));
      const kept = this.folders.filter((folder) => !gone.includes(folder));
      this.folders = [...kept, ...filePaths(added.map(({ uri }) => uri))];
      this.refresh();
    });
  }

  private watchConfigs(): void {
    this.connection.client
      .register(DidChangeWatchedFilesNotification.type, {
        watchers: ['**/.ralph/config.json', '**/prd*.json', '**/specs/**', '**/.taskmaster/state.json'].map(
          (globPattern) => ({
            globPattern,
          }),
        ),
      })
      .catch((error: unknown) => this.connection.console.warn(`No config watcher: ${messageOf(error)}`));
  }

  private findPlace({ uri, languageId }: TextDocument): Place {
    const [file] = filePaths([uri]);
    const extension = EXTENSIONS[languageId];
    if (!file) {
      const location = extension ? 'elsewhere' : 'excluded';
      return { path: `untitled.${extension ?? 'txt'}`, location, lintOptions: () => ({}) };
    }
    const project = projectAt(this.folderOf(file));
    const path = join(realPath(dirname(file)), basename(file));
    const isReadable = extension !== undefined || /\.(?:md|jsonc?|ya?ml)$/i.test(path);
    return {
      path,
      location: isReadable ? locationOf(locationName(project, path), this.isExtraLocation) : 'excluded',
      lintOptions: () => ({
        ...lintOptionsFor(project, this.configs.of(project), path),
        findTwin: (prd) => this.twins.nameFor(project, path, prd),
      }),
      project,
      ralph: () => this.projects.of(project),
    };
  }

  /** The folder that a run of this file would start in. */
  private folderOf(file: string): string {
    const [innermost] = this.folders
      .filter((each) => isInside(each, file))
      .sort((a, b) => b.length - a.length);
    return innermost ?? dirname(file).replace(/(?<=[\\/])\.ralph(?:[\\/].*)?$/, '');
  }
}

function filePaths(uris: string[]): string[] {
  return uris.map((uri) => URI.parse(uri)).flatMap((uri) => (uri.scheme === 'file' ? uri.fsPath : []));
}
