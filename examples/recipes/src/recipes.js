export const recipes = [
  {
    name: 'Tomato soup',
    minutes: 35,
    ingredients: ['tomatoes', 'onion', 'olive oil'],
  },
  {
    name: 'Pancakes',
    minutes: 20,
    ingredients: ['flour', 'milk', 'eggs'],
  },
  {
    name: 'Onion soup',
    minutes: 90,
    ingredients: ['onion', 'butter', 'bread'],
  },
  {
    name: 'Focaccia',
    minutes: 120,
    ingredients: ['flour', 'yeast', 'olive oil'],
  },
];

export function findRecipe(name) {
  return recipes.find((recipe) => recipe.name === name);
}
