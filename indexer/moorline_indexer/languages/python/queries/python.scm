(class_definition name: (identifier) @name superclasses: (_)? @bases body: (_) @body) @class

(function_definition name: (identifier) @name body: (_) @body) @function

(assignment left: (identifier) @name) @variable
(assignment left: (pattern_list (identifier) @name)) @variable
(assignment left: (tuple_pattern (identifier) @name)) @variable
(type_alias_statement left: (type (identifier) @name)) @variable

((assignment left: (attribute object: (identifier) @self attribute: (identifier) @name)) @attribute
 (#any-of? @self "self" "cls"))
((assignment left: (pattern_list (attribute object: (identifier) @self attribute: (identifier) @name))) @attribute
 (#any-of? @self "self" "cls"))

(import_statement name: (dotted_name) @module) @import
(import_statement name: (aliased_import name: (_) @module alias: (_) @alias)) @import
(import_from_statement module_name: (_) @module name: (dotted_name) @name) @import
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @name alias: (_) @alias)) @import
(import_from_statement module_name: (_) @module (wildcard_import) @name) @import
