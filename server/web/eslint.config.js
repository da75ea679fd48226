import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.browser } },
  // .ci/lint also checks the hooks for Node's test runners with these rules.
  { files: ['**/*.cjs'], languageOptions: { globals: globals.node } },
  {
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...markup.map((property) => ({ property, message: 'Text stays text: build nodes with h().' }))],
    },
  },
];
