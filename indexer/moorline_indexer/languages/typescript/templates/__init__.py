"""The templates of Vue and Svelte, each rewritten in place as the statements that it stands for."""
