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

[(import_statement) (import_from_statement)] @import
