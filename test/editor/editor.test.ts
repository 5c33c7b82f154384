/** The one module of editor tests. It runs the packaged VSIX in real VS Code. */
import { describe } from 'vitest';
import { parallel } from './scenarios/parallel';
import { reviewing } from './scenarios/reviewing';
import { running } from './scenarios/running';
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
});
