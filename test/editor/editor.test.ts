/** The one module of editor tests. It runs the packaged VSIX in real VS Code. */
import { describe } from 'vitest';
import { authoring } from './scenarios/authoring';
import { fromNothing } from './scenarios/fromNothing';
import { parallel } from './scenarios/parallel';
import { restricted } from './scenarios/restricted';
import { reviewing } from './scenarios/reviewing';
import { running } from './scenarios/running';
import { settling } from './scenarios/settling';
import { surviving } from './scenarios/surviving';
import { writing } from './scenarios/writing';
import { useWindow } from './window';

describe('in a trusted workspace', () => {
  const window = useWindow();
  describe('writing a PRD', () => writing(window));
  describe('running', () => running(window));
  describe('through the night', () => surviving(window));
  describe('in the morning', () => reviewing(window));
  describe('in parallel', () => parallel(window));
  describe('authoring', () => authoring(window));
  describe('settling', () => settling(window));
});

describe('in an empty repository, beside a second folder', fromNothing);

describe('in Restricted Mode', restricted);
