/** The one module of editor tests. It runs the packaged VSIX in real VS Code. */
import { describe } from 'vitest';
import { authoring } from './scenarios/authoring';
import { background, firstRunInSandbox } from './scenarios/background';
import { belowRepository } from './scenarios/belowRepository';
import { emptyWorkspace } from './scenarios/emptyWorkspace';
import { morning } from './scenarios/morning';
import { parallel } from './scenarios/parallel';
import { proving } from './scenarios/proving';
import { pullRequest } from './scenarios/pullRequest';
import { restricted } from './scenarios/restricted';
import { reviewing } from './scenarios/reviewing';
import { running } from './scenarios/running';
import { steering } from './scenarios/steering';
import { storyActions } from './scenarios/storyActions';
import { recovery } from './scenarios/recovery';
import { taskLists } from './scenarios/taskLists';
import { userEdits } from './scenarios/userEdits';
import { writing } from './scenarios/writing';
import { useWindow } from './window';

describe('in a trusted workspace', () => {
  const window = useWindow();
  describe('writing a PRD', () => writing(window));
  describe('running', () => running(window));
  describe('after a stop or a crash', () => recovery(window));
  describe('in the background', () => background(window));
  describe('steering a run', () => steering(window));
  describe("the user's own edits", () => userEdits(window));
  describe('reviewing', () => reviewing(window));
  describe('proving', () => proving(window));

  describe('in parallel', () => parallel(window));
  describe('authoring', () => authoring(window));
  describe('task lists, and writing without a loss', () => taskLists(window));
  describe("a story's actions", () => storyActions(window));
});

describe('in an empty repository, beside a second folder', emptyWorkspace);

describe('in an empty folder below a repository', belowRepository);

describe('in the morning', () => morning(useWindow()));
describe('with a remote', () => pullRequest(useWindow()));
describe('in a new workspace', () => firstRunInSandbox(useWindow()));
describe('in Restricted Mode', restricted);
