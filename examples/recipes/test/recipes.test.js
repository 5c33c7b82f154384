import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findRecipe } from '../src/recipes.js';

test('finds a recipe by its exact name', () => {
  assert.equal(findRecipe('Pancakes').minutes, 20);
});

test('finds nothing for an unknown name', () => {
  assert.equal(findRecipe('Waffles'), undefined);
});
